"""Level 2 products of the TROPOMI instrument on Sentinel-5P."""
