from transformer_viz.views.heads.page import show

show()
