"""The ONNX operator table, control flow and symbolic sizes on each GPU, as on the CPU."""

import pytest
import test_bad_operands
import test_control_flow
import test_model
import test_packed_sequences
import test_random
import test_scan
import test_symbolic_sizes
import test_user_operators
from test_operators import ROWS, check_row


@pytest.fixture
def target(gpu):
    return gpu.kind


@pytest.mark.parametrize("shapes", ["fixed", pytest.param("symbolic", marks=pytest.mark.large)])
@pytest.mark.parametrize(("group", "number"), ROWS)
def test_operator(group, number, shapes, target):
    check_row(group, number, shapes, target)


@pytest.mark.parametrize(
    "case",
    [
        test_control_flow.test_if_with_branches_of_different_shapes,
        test_control_flow.test_if_on_a_shape,
        test_control_flow.test_loop_that_stops_itself_and_stacks,
        test_control_flow.test_loop_that_swaps_its_values_around_an_if,
        test_control_flow.test_loop_that_stacks_a_slice_at_the_trip_number,
        test_control_flow.test_a_size_from_data_flows_through_later_nodes,
        test_control_flow.test_a_decoding_loop_grows_its_tokens_and_its_cache,
        pytest.param(
            test_packed_sequences.test_a_loop_appends_and_reads_what_it_has, marks=pytest.mark.large
        ),
        pytest.param(
            test_packed_sequences.test_edits_at_positions_from_data, marks=pytest.mark.large
        ),
        pytest.param(test_packed_sequences.test_splits_and_joins, marks=pytest.mark.large),
        pytest.param(test_packed_sequences.test_optionals, marks=pytest.mark.large),
        test_random.test_distributions,
        test_scan.test_the_batches_of_opset_8,
        test_model.test_a_bad_index_fails_the_call_and_not_the_next,
        test_model.test_float64_constants_keep_every_bit,
        test_model.test_names_may_hold_any_characters,
        pytest.param(test_symbolic_sizes.test_slices, marks=pytest.mark.large),
        pytest.param(test_symbolic_sizes.test_windows, marks=pytest.mark.large),
    ],
)
def test_sizes_and_control_flow(case, target):
    case(target)


def test_a_bad_scatter_fails_the_call(target):
    test_bad_operands.test_bad_operand(*test_bad_operands.CASES[0], target)


@pytest.mark.large
@pytest.mark.parametrize("symbolic", [False, True])
def test_operators_of_users(symbolic, target, no_registered_operators):
    test_user_operators.test_definitions(symbolic, target)
