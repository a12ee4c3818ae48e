"""A small test file in each language. In each, the test of the discount is the one that fails."""

PYTHON = """import pytest
from cart import discount, total


def test_total():
    assert total([1, 2]) == 3


def test_discount():
    price = discount(200, 10)
    assert price > 0
    assert price == 180


@pytest.mark.parametrize(
    "items, sum",
    [
        ([4], 4),
        ([5, 6], 11),
        ([-7], 0),
    ],
)
def test_sums(items, sum):
    assert total(items) == sum


class TestEmpty:
    def test_is_free(self):
        assert total([]) == 0
"""
JAVASCRIPT = """const { discount, total } = require('./cart');

describe('cart', () => {
  it('adds up', () => {
    expect(total([1, 2])).toBe(3);
  });

  it('gives a discount', () => {
    const price = discount(200, 10);
    expect(price).toBe(180);
  });
});
"""
GO = """package cart

import "testing"

func TestTotal(t *testing.T) {
\tfor _, c := range []struct{ in, want int }{
\t\t{1, 2},
\t\t{-7, 0},
\t} {
\t\tif got := Total(c.in); got != c.want {
\t\t\tt.Errorf("got %d", got)
\t\t}
\t}
}

func TestDiscount(t *testing.T) {
\tgot := Discount(200, 10)
\tif got != 180 {
\t\tt.Fatalf("got %d", got)
\t}
}
"""
RUST = """pub fn discount(price: u32, off: u32) -> u32 {
    assert!(off <= 100);
    price - off
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_price() {
        assert_eq!(discount(5, 0), 5);
    }

    #[test]
    fn gives_a_discount() {
        assert_eq!(discount(200, 10), 180);
    }
}
"""
JAVA = """package shop;

class CartTest {
    @Test
    void addsUp() {
        assertEquals(3, Cart.total(1, 2));
    }

    @Test
    void givesADiscount() {
        assertEquals(180, Cart.discount(200, 10));
    }
}
"""
CSHARP = """public class CartTests
{
    [Fact]
    public void GivesADiscount()
    {
        Assert.Equal(180, Cart.Discount(200, 10));
    }
}
"""
PHP = """<?php
class CartTest extends TestCase
{
    public function testDiscount(): void
    {
        $this->assertSame(180, discount(200, 10));
    }
}
"""
RUBY = """RSpec.describe Cart do
  it 'gives a discount' do
    expect(Cart.discount(200, 10)).to eq(180)
  end
end
"""
FILES = {
    "py": ("tests/test_cart.py", PYTHON, "tests/test_cart.py::test_discount"),
    "js": ("src/cart.test.js", JAVASCRIPT, "cart › gives a discount"),
    "go": ("cart_test.go", GO, "TestDiscount"),
    "rs": ("src/lib.rs", RUST, "tests::gives_a_discount"),
    "java": ("src/test/java/shop/CartTest.java", JAVA, "CartTest.givesADiscount"),
    "cs": ("Shop.Tests/CartTests.cs", CSHARP, "Shop.CartTests.GivesADiscount"),
    "php": ("tests/CartTest.php", PHP, "CartTest::testDiscount"),
    "rb": ("spec/cart_spec.rb", RUBY, "Cart gives a discount"),
}
