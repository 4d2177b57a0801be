"""`te.create_schedule`, up to 0.19. Its calls are recorded, and replayed on a tvm.tir.Schedule."""
