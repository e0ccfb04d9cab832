"""Any classifier as a function from texts to scores. Only classifier, encoding, loading and precision need torch."""
