/* Locks a std::mutex inside a larger object, twice. */
#include "target.h"

#include <mutex>

namespace db
{
template <typename Value> struct Cache {
	Value *newest;
	std::mutex lock;
	static Cache instance;
};

template <typename Value> Cache<Value> Cache<Value>::instance;
} // namespace db

int main()
{
	std::lock_guard<std::mutex> outer(db::Cache<int>::instance.lock);

	ready();
	std::lock_guard<std::mutex> inner(db::Cache<int>::instance.lock);
}
