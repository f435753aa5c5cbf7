"""The backend for xarray. Only xarray imports it, through the entry point."""
