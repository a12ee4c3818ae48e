const COUPONS = new Map([
  ["WELCOME10", 10],
  ["BEANS20", 20],
]);

export function percentOff(code) {
  return COUPONS.get(code) ?? 0;
}
