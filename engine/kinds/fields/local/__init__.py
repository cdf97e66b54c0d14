"""Where in a 24-2 field the loss is: rates and forecasts for each point and cluster."""
