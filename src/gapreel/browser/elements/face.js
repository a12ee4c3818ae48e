// What a person sees of an element: its label if it is a control that is hidden for styling, or
// else the element itself. Null if neither is shown.
(element) => {
  const isShown = (each, least) => {
    const { width, height } = each.getBoundingClientRect();
    return width > least && height > least && getComputedStyle(each).visibility === "visible";
  };
  const isOnPage = (each) => {
    const { right, bottom } = each.getBoundingClientRect();
    return right + scrollX > 0 && bottom + scrollY > 0;
  };
  const isStyled = element.localName === "input" && /^(checkbox|radio|file)$/.test(element.type);
  const label = isStyled && !(isShown(element, 2) && isOnPage(element)) && [...element.labels].find((each) => isShown(each, 2));
  return label || (isShown(element, 0) ? element : null);
}
