"""Writers that put made-up data into the real file formats."""
