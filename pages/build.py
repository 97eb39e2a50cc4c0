from transformer_viz.views.build.page import show

show()
