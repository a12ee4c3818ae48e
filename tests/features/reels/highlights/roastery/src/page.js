import * as basket from "./basket.js";
import { percentOff } from "./coupons.js";

const items = [
  { name: "House blend", price: 12.5, count: 1 },
  { name: "Ethiopia Guji", price: 18, count: 1 },
  { name: "Paper filters", price: 7, count: 1 },
];
const $ = (selector) => document.querySelector(selector);
const dollars = (amount) => `$${amount.toFixed(2)}`;
let coupon = "";

function show() {
  $("#items").innerHTML = items
    .map(
      ({ name, price, count }, at) => `<p><span>${name}</span><span>${count} × ${dollars(price)}</span>
        <button data-at="${at}" aria-label="Add ${name}">+</button></p>`,
    )
    .join("");
  for (const part of ["subtotal", "discount", "shipping", "total"]) {
    $(`#${part}`).textContent = dollars(basket[part](items, coupon));
  }
}

$("#items").onclick = ({ target }) => {
  if (target.dataset.at) items[target.dataset.at].count += 1;
  show();
};
$("#apply").onclick = () => {
  coupon = $("input").value;
  $("#note").textContent = percentOff(coupon) ? `${percentOff(coupon)}% off applied` : "Unknown code";
  show();
};
show();
