"""What every layer shares: the step declaration, results, periods and errors."""
