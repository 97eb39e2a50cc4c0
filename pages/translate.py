from transformer_viz.views.translate.page import show

show()
