from transformer_viz.views.scaling.page import show

show()
