from dataset_builder.cli import main

main(prog_name="torrone")
