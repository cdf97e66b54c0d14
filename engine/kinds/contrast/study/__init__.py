"""Studies: many subjects fitted jointly, over conditions, visits and treatment arms."""
