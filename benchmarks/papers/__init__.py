"""The parts of graphs.py and images.py, which run the PV and Busemann papers' experiments beyond DNA."""
