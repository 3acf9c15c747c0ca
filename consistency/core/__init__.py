"""Values that every layer shares: samples, rules, budgets and certificates."""
