"""Set cover over the boxes whose reduced cost is small, which decides a k just above the LP's optimum."""
