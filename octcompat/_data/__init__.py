"""What every trainer does with its data: tables, formulas, class labels, encoding and scaling."""
