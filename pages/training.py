from transformer_viz.views.training.page import show

show()
