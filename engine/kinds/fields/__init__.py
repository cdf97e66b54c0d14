"""Visual fields: rates of change, verdicts and forecasts."""
