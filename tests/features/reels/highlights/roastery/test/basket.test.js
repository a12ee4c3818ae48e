import assert from "node:assert/strict";
import test from "node:test";
import { discount, shipping, subtotal, total } from "../src/basket.js";

const bags = (price, count) => [{ price, count }];

test("the subtotal counts each bag", () => {
  assert.equal(subtotal(bags(12, 2)), 24);
});

test("an empty basket costs nothing", () => {
  assert.equal(total([]), 0);
});

test("a small order pays for shipping", () => {
  assert.equal(shipping(bags(10, 1)), 4.95);
});

test("a large order ships free", () => {
  assert.equal(total(bags(80, 1)), 80);
});

test("a coupon takes its share off", () => {
  assert.equal(discount(bags(40, 1), "BEANS20"), 8);
});

test("an unknown coupon takes nothing off", () => {
  assert.equal(discount(bags(40, 1), "NOPE"), 0);
});
