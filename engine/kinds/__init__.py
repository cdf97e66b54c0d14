"""The kinds of test. The rest of the product knows them through `interface` and `registry`."""
