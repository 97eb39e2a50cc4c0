from transformer_viz.views.walkthrough.page import show

show()
