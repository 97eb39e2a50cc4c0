from transformer_viz.views.positions.page import show

show()
