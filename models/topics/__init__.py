"""Topic detection in continuous signing, after Budria et al. (2022)."""
