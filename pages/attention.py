from transformer_viz.views.attention.page import show

show()
