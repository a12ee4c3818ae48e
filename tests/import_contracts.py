"""Rules for import-linter that its own kinds of contract cannot state."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class _Listing(Contract):
    def check(self, graph, verbose, **_):
        imports = {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
        faults = sorted(self.faults(imports))
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)


class ThroughPackages(_Listing):
    """Only a feature's own modules import its modules."""

    @staticmethod
    def faults(imports):
        for importer, modules in imports.items():
            for module in modules:
                parts = module.split(".")
                is_inner = parts[:2] == ["gapreel", "features"] and len(parts) > 3
                if is_inner and importer.split(".")[:3] != parts[:3]:
                    yield f"{importer} -> {module}: offer it in the feature's __init__.py"


class NoCycles(_Listing):
    """Imports inside functions and those for type checkers count too."""

    @staticmethod
    def faults(imports):
        # A module that is run as a program may import itself, under its real name.
        others = {importer: modules - {importer} for importer, modules in imports.items()}
        try:
            TopologicalSorter(others).prepare()
        except CycleError as error:
            yield " -> ".join(reversed(error.args[1]))
