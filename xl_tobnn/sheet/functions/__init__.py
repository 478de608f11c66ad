"""The TOB_ functions. The registry imports every module in this package."""
