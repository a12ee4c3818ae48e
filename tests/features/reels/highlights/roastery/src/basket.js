import { percentOff } from "./coupons.js";

const FREE_FROM = 50;
const SHIPPING = 4.95;

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.count, 0);
}

export function discount(items, coupon = "") {
  return (subtotal(items) * percentOff(coupon)) / 100;
}

export function shipping(items) {
  if (items.length === 0) return 0;
  return subtotal(items) > FREE_FROM ? 0 : SHIPPING;
}

export function total(items, coupon) {
  return subtotal(items) - discount(items, coupon) + shipping(items);
}
