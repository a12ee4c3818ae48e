"""Edits that many scenarios make. A fix mends its project, and a botch leaves it broken.

Each changes its file's length, or Python would keep using what it compiled in the same second.
"""

from tests.review.scenarios.scenario import Edit

FIX = Edit("shop/cart.py", "    return sum(prices[1:])", "    return sum(prices)")
BOTCH = Edit("shop/cart.py", FIX.old, "    return sum(prices[:-1])")
BREAK = Edit("shop/cart.py", FIX.new, "    return len(set(prices))")
"""Comes after `FIX`."""
SED_FIX = r"sed -i 's/prices\[1:\]/prices/' shop/cart.py"
SED_BREAK = "sed -i 's/sum(prices)/len(set(prices))/' shop/cart.py"

_SUM = "  return prices{}.reduce((sum, price) => sum + price, 0);"
JS_FIX = Edit("src/cart.js", _SUM.format(".slice(1)"), _SUM.format(""))
JS_BOTCH = Edit("src/cart.js", JS_FIX.old, _SUM.format(".slice(0, -1)"))
JS_BREAK = Edit("src/cart.js", JS_FIX.new, "  return prices.length;")
"""Comes after `JS_FIX`."""

TS_FIX = Edit("src/cart.ts", '  return prices.slice(1).join("+");', JS_FIX.new)
TS_BOTCH = Edit("src/cart.ts", TS_FIX.old, '  return prices.join("+");')

GO_FIX = Edit("cart/cart.go", "range prices[1:] {", "range prices {")
GO_BOTCH = Edit("cart/cart.go", GO_FIX.old, "range prices[:1] {")
