"""What a day publishes: netCDF files, tables, a picture and a manifest."""
