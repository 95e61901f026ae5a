#pragma once

#include <memory>

#include "core/flow/buffer.h"
#include "core/flow/node.h"
#include "core/flow/plan.h"

namespace millrace::flow {

class Region;

// The top of a flow. It numbers its items, spends the budget of pulls, and is released once.
class Source : public Node {
 public:
  // A queue's or hub's must have passed Provider::CheckReader().
  static std::unique_ptr<Source> Create(Run& run, uint32_t place, const Step& step);

  void Request() final;
  bool Confirm(const Command& command) override;
  Slot On(const Event& event) final;

  // Follows Close() at once, unless the flow is waiting for its turn on a scope's stack.
  void Release();

  virtual uint64_t dropped() const { return 0; }
  virtual bool paused() const { return false; }

  // Lets its pulls be lanes through `region`, which it feeds.
  void OpenLanesTo(Region& region) { lane_ = &region; }

 protected:
  using Node::Node;

  virtual void Ask() = 0;

  // Only while it is open.
  virtual Slot OnEvent(const Event& /*event*/) { return 0; }
  virtual void OnWake() {}

  // One that has nothing to give is holding no thread. Were it to give way, a burst would pile up
  // behind it.
  virtual bool about_to_wait() const { return false; }

  // Called as it closes.
  virtual void Detach() {}

  // Whether the driver has something to close.
  virtual bool is_external() const { return false; }

  void Give(Value item);

  // For kEnd and kFail: the ending, whose error the driver is yet to fill in.
  std::optional<Ending> EndingOf(const Event& event);

  // For a source that is pulled: asks the driver, and takes the kItem that it answers with.
  void PostPull();
  Slot TakeItem(const Event& event);

 private:
  void OnClose() final;
  uint32_t LanePulls() const;
  void NoteConsumed(uint32_t items, uint64_t published);

  Region* lane_ = nullptr;
  uint32_t pulls_before_breath_ = kPullsPerTimeCheck;
  uint64_t given_ = 0;
  bool over_budget_ = false;
  bool released_ = false;
};

// A source whose items wait in a buffer.
class BufferedSource : public Source {
 public:
  // To be called when its buffer has gained an item or an ending.
  void Poke();

  size_t buffered() const override { return closed_ ? 0 : buffer_->size(); }
  uint64_t dropped() const override {
    return closed_ ? dropped_ : buffer_->dropped - buffer_->dropped_for_earlier_readers;
  }

 protected:
  BufferedSource(Run& run, uint32_t step, std::shared_ptr<Buffer> buffer)
      : Source(run, step), buffer_(std::move(buffer)) {}

  void Ask() override;
  void OnWake() override;
  void Detach() override;
  bool about_to_wait() const override { return buffer_->size() == 0; }
  void DiscardBuffered();
  virtual Value Take() { return buffer_->Take(); }

  std::shared_ptr<Buffer> buffer_;

 private:
  bool waiting_ = false;
  uint64_t dropped_ = 0;  // Once it is closed.
};

}  // namespace millrace::flow
