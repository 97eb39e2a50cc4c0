from transformer_viz.views.schedule.page import show

show()
