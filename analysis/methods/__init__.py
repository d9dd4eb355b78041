"""One module for each way of turning a design into a path of models."""
