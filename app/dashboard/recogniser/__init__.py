"""The parts of the pages that make, ask and teach a recogniser. Their readers need know nothing of research."""
