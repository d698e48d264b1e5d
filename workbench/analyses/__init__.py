"""One module an analysis: a `Step` subclass, and `run(context, parameters) -> Result`."""
