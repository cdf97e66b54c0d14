"""The population models. Each gives the exact posterior of one eye over its stored draws."""
