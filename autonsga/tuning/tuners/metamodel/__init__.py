"""The metamodel tuner. The study of the metamodel paper shares its spaces and its fits."""
