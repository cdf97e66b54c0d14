"""Where in a field the loss is: new defects, and rates and forecasts for each point."""
