"""The transport model: mass fluxes, advection, mixing and sampling."""
