// Listing a variable's blocks. As in ADIOS2, each list of extents is memory of its own.

#include "allocate.h"
#include "enums.h"

using namespace capi;

namespace {

struct BlockList final : model::BlockSink {
    void startStep(size_t /*step*/, size_t count) override { blocks.reserve(count); }
    void add(model::Block &block) override { blocks.push_back(std::move(block)); }

    std::vector<model::Block> blocks;
};

size_t *giveExtents(const model::Dims &extents) {
    return extents.empty() ? nullptr : allocateCopy(extents.data(), extents.size()).release();
}

void giveElement(const model::Element &element, adios2_PrimitiveStdtypeUnion &result) {
    std::memcpy(&result, element.bytes, std::min(sizeof result, sizeof element.bytes));
}

// The strings lie behind the list, so that they are freed with it.
void giveBlocks(const std::vector<model::Block> &blocks, bool hasStrings, adios2_varinfo &info) {
    const size_t listBytes = blocks.size() * sizeof(adios2_blockinfo);
    size_t stringBytes = 0;
    for (const model::Block &block : blocks) {
        stringBytes += hasStrings ? block.value.text.size() + 1 : 0;
    }
    char *memory = allocate<char>(listBytes + stringBytes).release();
    info.BlocksInfo = reinterpret_cast<adios2_blockinfo *>(memory);
    info.nblocks = blocks.size();

    char *nextString = memory + listBytes;
    for (size_t i = 0; i < blocks.size(); i++) {
        const model::Block &block = blocks[i];
        adios2_blockinfo &result = info.BlocksInfo[i];
        result.WriterID = block.writer;
        result.BlockID = block.id;
        result.Start = giveExtents(block.start);
        result.Count = giveExtents(block.count);
        if (hasStrings) {
            result.Value.str = nextString;
            nextString += block.value.text.copy(nextString, block.value.text.size()) + 1;
            continue;
        }
        giveElement(block.bounds.min, result.MinUnion);
        giveElement(block.bounds.max, result.MaxUnion);
        giveElement(block.value, result.Value);
    }
}

} // namespace

adios2_varinfo *adios2_inquire_blockinfo(adios2_engine *engine, adios2_variable *variable, size_t step) {
    return pointerFrom(__func__, [&] {
        model::Engine &reader = objectOf(engine);
        model::Variable &listed = objectOf(variable);
        BlockList list;
        reader.blocks(listed, step, list);
        const std::vector<model::Block> &blocks = list.blocks;

        const auto release = [](adios2_varinfo *unfinished) { adios2_free_blockinfo(unfinished); };
        std::unique_ptr<adios2_varinfo, decltype(release)> info(allocate<adios2_varinfo>(1).release(), release);
        giveBlocks(blocks, listed.type() == model::DataType::String, *info);
        if (blocks.empty()) {
            return info.release();
        }

        info->Dims = static_cast<int>(blocks.front().count.size());
        info->IsValue = blocks.front().isValue;
        info->IsReverseDims = blocks.front().isReversed;
        if (listed.shapeID() == model::ShapeID::GlobalArray) {
            const bool anyStep = reader.openMode() == model::Mode::ReadRandomAccess;
            info->Shape = giveExtents(listed.shape(anyStep ? step : model::noStep));
        }
        return info.release();
    });
}

void adios2_free_blockinfo(adios2_varinfo *data_blocks) {
    if (data_blocks == nullptr) {
        return;
    }
    for (size_t i = 0; i < data_blocks->nblocks; i++) {
        std::free(data_blocks->BlocksInfo[i].Count);
        std::free(data_blocks->BlocksInfo[i].Start);
    }
    std::free(data_blocks->BlocksInfo);
    std::free(data_blocks->Shape);
    std::free(data_blocks);
}
