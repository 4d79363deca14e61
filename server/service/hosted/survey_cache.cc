#include "server/service/hosted/survey_cache.h"

namespace erun::status {
namespace {

// A watch asks each second, so a view unused for this long has none.
constexpr absl::Duration kKeep = absl::Seconds(30);

}  // namespace

SurveyCache::Glances SurveyCache::Get(const std::string& tenant,
                                      absl::Time now) {
  const std::shared_ptr<View> view = ViewOf(tenant, now);
  const std::lock_guard reading(view->reading);
  std::unique_lock lock(mutex_);
  // Taken before the read, so that a change during it is kept for the next.
  const Names stale = view->stale;
  if (listening_) view->stale.emplace();
  lock.unlock();

  if (!stale || !stale->empty()) {
    Glances fresh = read_(tenant, stale);
    if (!fresh.ok()) {
      lock.lock();
      view->stale.reset();
      return fresh;
    }
    std::erase_if(view->environments, [&stale](const auto& entry) {
      return !stale || stale->contains(entry.first);
    });
    for (Glance& glance : *fresh) {
      Glance& kept = view->environments[glance.environment.name()];
      kept = std::move(glance);
    }
  }
  std::vector<Glance> all;
  all.reserve(view->environments.size());
  for (const auto& [name, glance] : view->environments) all.push_back(glance);
  return all;
}

bool SurveyCache::Changed(const Target& target) {
  const std::lock_guard lock(mutex_);
  const auto found = views_.find(target.tenant);
  if (found == views_.end()) return false;
  if (Names& stale = found->second->stale) stale->insert(target.environment);
  return true;
}

void SurveyCache::SetListening(bool listening) {
  const std::lock_guard lock(mutex_);
  listening_ = listening;
  for (const auto& [tenant, view] : views_) view->stale.reset();
}

std::shared_ptr<SurveyCache::View> SurveyCache::ViewOf(
    const std::string& tenant, absl::Time now) {
  const std::lock_guard lock(mutex_);
  if (now - swept_ > kKeep) {
    swept_ = now;
    std::erase_if(views_, [now](const auto& entry) {
      return now - entry.second->used > kKeep;
    });
  }
  std::shared_ptr<View>& view = views_[tenant];
  if (view == nullptr) view = std::make_shared<View>();
  view->used = now;
  return view;
}

}  // namespace erun::status
