"""The search for features: families propose steps, and a quick booster judges them."""
