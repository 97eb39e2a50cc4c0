from transformer_viz.views.experiments.page import show

show()
