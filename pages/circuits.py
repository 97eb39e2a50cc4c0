from transformer_viz.views.circuits.page import show

show()
