from transformer_viz.views.architecture.page import show

show()
