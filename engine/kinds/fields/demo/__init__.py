"""The demo's simulated patients who have visual fields."""
