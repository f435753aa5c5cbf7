/* How a variable changes over the steps, and what a damaged dataset still tells. */
#include "check.h"

static void put_cells(paso_variable variable, size_t count) {
    static const double cells[4];
    OK(paso_put(variable, SELECT(.axes = 1, .count = &count), cells, count * sizeof *cells));
}

static void changes(void) {
    static const size_t lengths[] = {2, 2, 0, 2, 3};
    paso_dataset writer = open_dataset("a.bp", PASO_WRITE);
    paso_variable line = define_line(writer, "line", 2);
    paso_variable local =
        DEFINE(writer, .name = "local", .type = PASO_DOUBLE, .kind = PASO_LOCAL_ARRAY, .axes = 1, .shape = {2});
    for (size_t step = 0; step < LENGTH(lengths); step++) {
        begin_step(writer);
        put_cells(local, 2);
        if (lengths[step] > 0) {
            OK(paso_set_shape(line, 1, &lengths[step]));
            put_cells(line, lengths[step]);
            put_cells(local, lengths[step]);
        }
        OK(paso_end_step(writer));
    }
    OK(paso_close(writer));

    paso_dataset reader = open_dataset("a.bp", PASO_READ_RANDOM_ACCESS);
    OK(paso_check(reader));
    paso_period *periods;
    size_t count;
    paso_variable surveyed = inquire(reader, "line");
    OK(paso_survey(reader));
    OK(paso_periods(surveyed, &periods, &count));
    CHECK(count == 3 && periods[0].step_count == 2 && periods[1].first_step == 3 && periods[2].info.shape[0] == 3);
    paso_free(periods);
    OK(paso_periods(inquire(reader, "local"), &periods, &count));
    CHECK(count == 4 && periods[0].blocks == 2 && periods[1].blocks == 1);
    CHECK(periods[2].info.shape[0] == 2 && periods[3].info.shape[0] == PASO_VARIES);
    paso_free(periods);

    paso_summary *summaries;
    OK(paso_summaries(reader, NULL, &summaries, &count));
    CHECK(count == 2 && strcmp(summaries[0].info.name, "line") == 0 && summaries[0].info.shape[0] == 2);
    CHECK(summaries[0].step_count == 4 && summaries[0].bounds.known);
    CHECK(summaries[1].step_count == 5 && summaries[1].info.axes == 0);
    paso_free(summaries);
    OK(paso_summaries(reader, SELECT(.first_step = 4, .step_count = 1), &summaries, &count));
    CHECK(count == 2 && summaries[0].step_count == 1 && summaries[0].info.shape[0] == 3);
    paso_free(summaries);

    paso_step_info *steps;
    const paso_selection own = {.step_count = 4, .numbering = PASO_VARIABLE_STEPS};
    OK(paso_describe_steps(surveyed, &own, PASO_SHAPE_ONLY, &steps, &count));
    CHECK(count == 4 && steps[2].shape[0] == 2 && steps[3].axes == 1 && steps[3].shape[0] == 3);
    CHECK(!steps[3].bounds.known && steps[3].block_count == 0);
    paso_free(steps);
    OK(paso_describe_steps(surveyed, &own, PASO_WITH_BOUNDS, &steps, &count));
    CHECK(count == 4 && steps[3].bounds.known);
    paso_free(steps);
    OK(paso_describe_steps(inquire(reader, "local"), SELECT(.step_count = 5), PASO_WITH_BLOCKS, &steps, &count));
    CHECK(count == 5 && steps[2].block_count == 1 && steps[4].block_count == 2 && steps[4].blocks[1].count[0] == 3);
    paso_free(steps);
    FAILS(paso_describe_steps(surveyed, SELECT(.step_count = 5), PASO_SHAPE_ONLY, &steps, &count), PASO_NOT_FOUND,
          "step 2");
    FAILS(paso_describe_steps(surveyed, NULL, (paso_detail)3, &steps, &count), PASO_INVALID, "paso_detail");
    OK(paso_close(reader));

    writer = open_dataset("b.bp", PASO_WRITE);
    line = define_line(writer, "line", 2);
    for (int step = 0; step < 3; step++) {
        begin_step(writer);
        for (int block = 0; block < 3000; block++) {
            put_cells(line, 2);
        }
        OK(paso_end_step(writer));
    }
    OK(paso_close(writer));
    reader = open_dataset("b.bp", PASO_READ_RANDOM_ACCESS);
    OK(paso_describe_steps(inquire(reader, "line"), SELECT(.step_count = 3), PASO_WITH_BLOCKS, &steps, &count));
    CHECK(count == 2 && steps[1].block_count == 3000 && steps[1].blocks[2999].count[0] == 2);
    paso_free(steps);
    OK(paso_close(reader));
}

static void damage(void) {
    write_ramps("a.bp", PASO_WRITE, 5);
    FILE *metadata = fopen("a.bp/md.0", "r+");
    fseek(metadata, 0, SEEK_END);
    fseek(metadata, ftell(metadata) / 2, SEEK_SET);
    fputs("damage", metadata);
    fclose(metadata);

    paso_dataset reader = open_dataset("a.bp", PASO_READ_RANDOM_ACCESS);
    paso_period *periods;
    size_t count;
    /* The second time, they are those of the survey. */
    for (int time = 0; time < 2; time++) {
        OK(paso_periods(inquire(reader, "u"), &periods, &count));
        CHECK(count == 3 && !periods[0].damaged && periods[1].damaged && periods[1].first_step == 2);
        paso_free(periods);
        OK(paso_survey(reader));
    }
    paso_variable_info *variables;
    FAILS(paso_variables(reader, NULL, &variables, &count), PASO_DAMAGED, "step 2");
    OK(paso_variables(reader, SELECT(.skip_damaged = 1), &variables, &count));
    CHECK(count == 1);
    paso_free(variables);
    paso_summary *summaries;
    FAILS(paso_summaries(reader, NULL, &summaries, &count), PASO_DAMAGED, "step 2");
    OK(paso_summaries(reader, SELECT(.skip_damaged = 1), &summaries, &count));
    CHECK(count == 1 && summaries[0].step_count == 4);
    paso_free(summaries);
    OK(paso_close(reader));

    CHECK(remove("a.bp/data.0") == 0);
    reader = open_dataset("a.bp", PASO_READ_RANDOM_ACCESS);
    FAILS(paso_check(reader), PASO_DAMAGED, "data.0");
    OK(paso_close(reader));
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        {"changes", changes},
        {"damage", damage},
    };
    return run_case(argc, argv, cases, LENGTH(cases));
}
