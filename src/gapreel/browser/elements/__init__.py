"""What a page's elements are, for those who act on them and those who only look."""
